"""Run a student's module where it can reach nothing but its own folder and the libraries.

`sandbox` starts `server`, a clean interpreter that has preloaded the libraries. The server forks a
`keeper`, which for each run of a module forks a worker, watches its limits and ends all that it
started. The worker confines itself (`confine`, `landlock`, `syscalls`) before it reads the module.
"""
