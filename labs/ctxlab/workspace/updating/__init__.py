"""Make a working folder, and bring it up to date without losing anything of the student's."""
