"""From what the user names (an id, a glob, a folder or a file) to what must be compiled."""
