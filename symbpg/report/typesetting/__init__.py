"""From a `Document` to HTML, LaTeX or a PDF."""
