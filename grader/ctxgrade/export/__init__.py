"""Marks and feedback on their way out: as CSV, or in an LMS's own file."""
