// A browser that has been let in may use a spent address, or one from before a restart.

const root = localStorage.getItem("root");
if (root && !location.pathname.startsWith(`${root}/`)) {
  const rest = location.pathname.replace(/^\/[0-9a-f]{24}/, "");
  location.replace(root + rest + (rest === "/" ? "" : location.search));
}
