"""The student's files: the working folder, JupyterLab in it, and what is handed in."""
