"""`symbpg check --watch`: checks a file again when anything that it read has changed.

A script runs in a new process each time, and only its changed steps are checked. Documents are checked in this
process, where the reader remembers the steps that it has seen.
"""

from symbpg.cli.watching.job import WatchJob as WatchJob
from symbpg.cli.watching.watcher import Watcher as Watcher
