"""JupyterLab's own command, less a slow import that it has no use for."""

from ctxlab.core.schemas import speed_up_import

if __name__ == "__main__":
    speed_up_import()
    from jupyterlab.labapp import main

    main()  # type: ignore[no-untyped-call]
