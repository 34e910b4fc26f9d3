"""Files, notebook cells and modules, and what each edition of the course gave out."""
