// A JupyterLab extension with no build step. It is loaded as a module federation container.
(() => {
  // JupyterLab's own resolver gives a second browser tab a new, empty workspace. The tab that
  // Ctrl-C leaves open would make every later start a second tab.
  const oneWorkspace = ({ IWindowResolver }, { PageConfig }) => ({
    id: "ctxlab:one-workspace",
    provides: IWindowResolver,
    autoStart: true,
    activate: () => ({ name: PageConfig.getOption("workspace") || PageConfig.defaultWorkspace }),
  });

  const kindOf = (widget) => widget?.context?.path.match(/\.(ipynb|py)$/)?.[1];

  // A file opens as a tab of the pane in use. Move it if it would cover the other kind of file.
  function place(shell, widget) {
    const files = [...shell.widgets("main")].filter((other) => other !== widget && kindOf(other));
    const isAlike = (other) => kindOf(other) === kindOf(widget);
    const sharesPane = (other) => shell.getMainAreaTabBar(widget)?.titles.includes(other.title);
    const covered = files.find((other) => sharesPane(other) && !isAlike(other));
    if (!covered) return;
    const alike = files.find((other) => isAlike(other) && !sharesPane(other));
    const mode = alike ? "tab-after" : kindOf(widget) === "py" ? "split-right" : "split-left";
    const activate = widget === shell.currentWidget;
    shell.add(widget, "main", { ref: (alike ?? covered).id, mode, activate });
  }

  async function sideBySide({ commands, restored, serviceManager, shell }) {
    await restored;
    const placed = new WeakSet(shell.widgets("main"));
    let lesson = [...shell.widgets("main")].find((w) => kindOf(w) === "ipynb" && w.isVisible);

    function placeOnce(widget) {
      if (placed.has(widget)) return;
      placed.add(widget);
      place(shell, widget);
    }

    async function showModule(notebook) {
      const path = notebook.context.path.replace(/ipynb$/, "py");
      if (!(await serviceManager.contents.get(path, { content: false }).catch(() => null))) return;
      const options = { activate: false, ref: notebook.id };
      const module = await commands.execute("docmanager:open", { path, factory: "Editor", options });
      placeOnce(module);
      const pane = shell.getMainAreaTabBar(module);
      if (pane && !pane.titles.includes(notebook.title)) pane.currentTitle = module.title;
    }

    shell.currentChanged.connect((_, { newValue: widget }) => {
      if (!kindOf(widget) || shell.mode !== "multiple-document") return;
      placeOnce(widget);
      if (kindOf(widget) === "ipynb" && widget !== lesson) showModule((lesson = widget));
    });
  }

  let packages;
  const shared = async (name) => (await Object.values(packages[name])[0].get())();

  (window._JUPYTERLAB ??= {}).ctxlab = {
    init: (scope) => void (packages = scope),
    async get() {
      const needed = await Promise.all(["@jupyterlab/apputils", "@jupyterlab/coreutils"].map(shared));
      const plugins = [
        oneWorkspace(...needed),
        // Not awaited, as JupyterLab restores its layout only after every plug-in has started.
        { id: "ctxlab:side-by-side", autoStart: true, activate: (app) => void sideBySide(app) },
      ];
      return () => ({ __esModule: true, default: plugins });
    },
  };
})();
