// How the dashboard talks to the server. A refusal becomes an Error with the server's own words.

import { withQuery } from "../lib/routes.js";

/** @import { Parameters } from "../lib/routes.js" */

/** The window's event for a request that needed a token. */
export const UNAUTHORIZED = "unauthorized";
/** The window's event for a new token, which may allow other things. */
export const SIGNED_IN = "signedin";
/** The window's event for a file that may improve profiles. An upload's has the reply as `detail`. */
export const SYMBOLS_STORED = "symbolsstored";

const API = "/api/v1";
const UNREACHABLE = "The server did not answer. Check that stackyard is running, then try again.";

/** Signing in, or waiting, gets past these. */
const PASSING_REFUSALS = [401, 408, 429];

/** What was asked for is at fault, so asking again cannot help. */
export class BadRequest extends Error {}

/** Whether the server refused with this error code. @param {unknown} error @param {string} code */
export function isRefusal(error, code) {
  return error instanceof BadRequest && error.cause === code;
}

/** A proxy's refusal has no JSON body. @param {number} status @param {any} body @param {boolean} [quiet] */
export function refusal(status, body, quiet = false) {
  if (status === 401 && !quiet) dispatchEvent(new Event(UNAUTHORIZED));
  const message = body?.error?.message ?? `The server answered with status ${status}.`;
  const lasting = status < 500 && !PASSING_REFUSALS.includes(status);
  return lasting ? new BadRequest(message, { cause: body?.error?.code }) : new Error(message);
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
  if (!response.ok) throw refusal(response.status, body, quiet);
  return body;
}

/**
 * The reply's JSON, or its text if it is not JSON.
 * @param {string} path @param {Parameters} [parameters] @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function get(path, parameters, signal) {
  return request(apiUrl(path, parameters), { signal });
}

/** For what the user did not ask for, and so must not interrupt them to sign in. @type {typeof get} */
export const getQuietly = (path, parameters, signal) =>
  request(apiUrl(path, parameters), { signal }, true);

/** @param {string} method @param {string} path @param {unknown} [body] @param {HeadersInit} [headers] @returns {Promise<any>} */
export function send(method, path, body, headers) {
  return request(apiUrl(path), { method, headers, body: JSON.stringify(body) });
}
