// Answers of the REST API that are arrays, not JSON.
import { reach, Refusal } from "./api.js";

/** `{ buffer, headers }`. It throws as `request` does. */
export async function requestBytes(url) {
  const response = await reach(url);
  const answer = await (response.ok ? response.arrayBuffer() : response.json()).catch(() => {
    throw new Refusal(0, "The server's answer broke off.");
  });
  if (!response.ok) throw new Refusal(response.status, answer.detail);
  return { buffer: answer, headers: response.headers };
}
