// Calls to the REST API, and what the page knows of itself.

/** `root`, and in a project `api`, `url` and `store`, a name unique to the project and user. */
export const page = document.body.dataset;

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

// Also for a proxy's own error page: nothing says that the server saw the request.
const unreachable = () => new Refusal(0, "The server cannot be reached.");

/** Why one of htmx's requests failed. */
export function refusalOf(xhr) {
  if (xhr.getResponseHeader("Content-Type") === "application/problem+json")
    return new Refusal(xhr.status, JSON.parse(xhr.responseText).detail);
  return unreachable();
}

/** `fetch`, for an answer that is not JSON. It throws a Refusal, never the browser's own error. */
export const reach = (url, options) =>
  fetch(url, options).catch(() => Promise.reject(unreachable()));

/** The answer's JSON. Throws a Refusal, whose status is 0 when the server cannot be reached. */
export async function request(method, url, body, { timeout = 15000, ...options } = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: isJson ? { "Content-Type": "application/json" } : {},
      signal: body instanceof FormData ? undefined : AbortSignal.timeout(timeout),
      ...options,
    });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    throw unreachable();
  }
  if (!response.ok) throw new Refusal(response.status, answer.detail);
  return answer;
}
