"""Launch JupyterLab, with the course's settings and layout extension."""
