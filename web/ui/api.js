// Every request that the dashboard makes.

import { sampleParameters, withQuery } from "../lib/routes.js";

/** @import { ProfileRoute } from "../lib/routes.js" */
/** @import { FlameReply, Profile, ProfileDetail, ProfilePage, StoredSymbols, UploadInFlight } from "../lib/types.js" */

const API = "/api/v1";
const UNREACHABLE = "The server did not answer. Check that stackyard is running, then try again.";

/** A proxy's refusal has no JSON body. @param {number} status @param {any} body */
function refusal(status, body) {
  return new Error(body?.error?.message ?? `The server answered with status ${status}.`);
}

/** @param {string} path @param {Record<string, string>} parameters @param {AbortSignal} signal */
async function get(path, parameters, signal) {
  const response = await fetch(withQuery(API + path, parameters), { signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  signal.throwIfAborted();
  if (!response) throw new Error(UNREACHABLE);
  if (!response.ok || !body) throw refusal(response.status, body);
  return body;
}

/** @param {string} cursor @param {AbortSignal} signal @returns {Promise<ProfilePage>} */
export function listProfiles(cursor, signal) {
  return get("/profiles", { cursor }, signal);
}

/** @param {AbortSignal} signal @returns {Promise<{uploads: UploadInFlight[]}>} */
export function listUploads(signal) {
  return get("/uploads", {}, signal);
}

/** @param {string} id @param {AbortSignal} signal @returns {Promise<ProfileDetail>} */
export function getProfile(id, signal) {
  return get(`/profiles/${id}`, {}, signal);
}

/** @param {ProfileRoute} route @param {AbortSignal} signal @returns {Promise<FlameReply>} */
export function getFlame(route, signal) {
  const view = { search: route.search, zoom: route.zoom.join(".") };
  return get("/flame", { profile: route.id, ...sampleParameters(route), ...view }, signal);
}

/** @param {ProfileRoute} route @param {string} format */
export function exportUrl(route, format) {
  return withQuery(`${API}/export`, { format, profile: route.id, ...sampleParameters(route) });
}

/** @param {string} id */
export function originalUrl(id) {
  return `${API}/profiles/${id}/original`;
}

/**
 * Uses XMLHttpRequest because fetch reports no progress.
 * @param {File} file
 * @param {(sent: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<Profile | StoredSymbols>}
 */
export function uploadFile(file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", `${API}/profiles/${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onload = () =>
      request.status === 201
        ? resolve(request.response)
        : reject(refusal(request.status, request.response));
    request.onerror = () =>
      reject(
        new Error("Not sent. Check that this is a readable file and that stackyard is running."),
      );
    request.onabort = () => reject(signal.reason);
    signal.onabort = () => request.abort();
    request.send(file);
  });
}
