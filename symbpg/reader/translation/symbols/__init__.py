"""What each symbol stands for."""
