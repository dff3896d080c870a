// The API client. An error reply is thrown as an Error with the server's message.

import { withQuery } from "../lib/routes.js";

/** @import { Parameters } from "../lib/routes.js" */

/** Dispatched on the window when a request fails for lack of a token. */
export const UNAUTHORIZED = "unauthorized";
/** Dispatched on the window after signing in, which may change the role. */
export const SIGNED_IN = "signedin";
/**
 * Dispatched on the window when a symbol file is stored. After an upload, `detail` is the reply.
 */
export const SYMBOLS_STORED = "symbolsstored";

const API = "/api/v1";
const UNREACHABLE = "The server did not answer. Check that stackyard is running, then try again.";

/** A request that failed with one of these may succeed later, or after signing in. */
const RETRYABLE_STATUSES = [401, 408, 429];

/** The request itself is wrong, so retrying cannot help. */
export class BadRequest extends Error {}

/** Whether `error` is an API error with this code. @param {unknown} error @param {string} code */
export function hasErrorCode(error, code) {
  return error instanceof BadRequest && error.cause === code;
}

/**
 * Builds the error for a failed reply. A proxy's reply may have no JSON body.
 * @param {number} status @param {any} body @param {boolean} [quiet]
 */
export function httpError(status, body, quiet = false) {
  if (status === 401 && !quiet) dispatchEvent(new Event(UNAUTHORIZED));
  const message = body?.error?.message ?? `The server answered with status ${status}.`;
  const permanent = status < 500 && !RETRYABLE_STATUSES.includes(status);
  return permanent ? new BadRequest(message, { cause: body?.error?.code }) : new Error(message);
}

/** @param {string} path Under the API. @param {Parameters} [parameters] */
export function apiUrl(path, parameters = {}) {
  return withQuery(API + path, parameters);
}

/** @param {string} url @param {RequestInit} options @param {boolean} [quiet] */
async function request(url, options, quiet) {
  const response = await fetch(url, options).catch(() => null);
  const text = await response?.text().catch(() => null);
  options.signal?.throwIfAborted();
  if (!response || typeof text !== "string") throw new Error(UNREACHABLE);
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  const body = isJson ? JSON.parse(text) : text;
  if (!response.ok) throw httpError(response.status, body, quiet);
  return body;
}

/**
 * Returns the reply's JSON, or its text if it is not JSON.
 * @param {string} path @param {Parameters} [parameters] @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function get(path, parameters, signal) {
  return request(apiUrl(path, parameters), { signal });
}

/**
 * Like `get`, for background requests: a 401 does not open the sign-in dialog.
 * @type {typeof get}
 */
export const getQuietly = (path, parameters, signal) =>
  request(apiUrl(path, parameters), { signal }, true);

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {HeadersInit} [headers]
 * @returns {Promise<any>}
 */
export function send(method, path, body, headers) {
  return request(apiUrl(path), { method, headers, body: JSON.stringify(body) });
}
