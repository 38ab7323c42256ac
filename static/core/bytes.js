// Answers of the REST API that are arrays, not JSON.
import { Refusal } from "./api.js";

/** `{ buffer, headers }`. It throws as `request` does. */
export async function requestBytes(url) {
  let response, answer;
  try {
    response = await fetch(url);
    answer = await (response.ok ? response.arrayBuffer() : response.json());
  } catch {
    throw new Refusal(0, "The server cannot be reached.");
  }
  if (!response.ok) throw new Refusal(response.status, answer.detail);
  return { buffer: answer, headers: response.headers };
}
