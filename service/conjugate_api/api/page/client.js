// Calls to the service's public routes. URLs are relative, so they keep a proxy's prefix, and never hold data.

/** A failed call. Its status is 0 if the service was not reached. */
export class Problem extends Error {
  constructor({ status, detail, errors }) {
    super(detail);
    this.status = status;
    this.errors = errors ?? [];
  }
}

export const token = () => sessionStorage.getItem("token");
export const setToken = (text) => sessionStorage.setItem("token", text.trim());

/** The fields of a multipart form, where whatever is not text or a file goes as JSON. */
export function formFields(body) {
  const encoded = (value) => (typeof value === "string" || value instanceof File ? value : JSON.stringify(value));
  return Object.entries(body).map(([name, value]) => [name, encoded(value)]);
}

export const isUpload = ({ route }) => route === "columns" || route.endsWith("/table");

async function send(request, signal, query = "") {
  const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
  const body = isUpload(request) ? new FormData() : JSON.stringify(request.body);
  if (isUpload(request)) for (const [name, value] of formFields(request.body)) body.append(name, value);
  const response = await fetch(`v1/${request.route}${query}`, { method: "POST", headers, body, signal }).catch(() => {
    signal?.throwIfAborted();
    const file = request.body.file ? " If the file has changed since you chose it, choose it again." : "";
    throw new Problem({ status: 0, detail: `The service could not be reached.${file}` });
  });
  if (response.ok) return response;
  // A proxy's own error is not JSON.
  const problem = await response.json().catch(() => ({}));
  throw new Problem({ detail: `The service answered ${response.status}.`, ...problem, status: response.status });
}

export async function ask(request, signal) {
  return (await send(request, signal)).json();
}

/** The picture that goes with a request. */
export async function draw({ route, body }, figure, format, signal) {
  const plot = isUpload({ route }) ? route : `${route.replace(/\/update$/, "")}/plot`;
  const request = { route: plot, body: { ...body, figure: { ...body.figure, ...figure } } };
  return (await send(request, signal, `?format=${format}`)).blob();
}
