// Where the person is lives in the fragment, so that a reload or a bookmark returns there.

export const address = (...names) => `#/${names.filter(Boolean).map(encodeURIComponent).join("/")}`;

export function go(...names) {
  location.hash = address(...names);
}

export function currentRoute() {
  try {
    const [page, id, step] = location.hash.split("/").slice(1).map(decodeURIComponent);
    return { page: page || "new", id, step };
  } catch {
    return { page: "unknown" };
  }
}

/** A step of a task, or with none the task. An operator stays among everyone's tasks. */
export const stepAddress = (task, step) =>
  address(currentRoute().page === "operators" ? "operators" : "tasks", task, step);
