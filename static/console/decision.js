// Offline, a form would lead to the browser's error page and take the reviewer's words with it.
// Only the server's answer ever says that something was decided.

const notice = document.getElementById("offline");
let isReachable = false;

// A server on this machine answers even when the browser calls itself offline.
async function answers() {
  const options = { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(5000) };
  return fetch(import.meta.url, options).then(() => true, () => false);
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  notice.hidden = true;
  if (navigator.onLine || isReachable || form.method !== "post") return;
  event.preventDefault();
  if (await answers()) {
    isReachable = true;
    form.requestSubmit(submitter);
  } else {
    notice.hidden = false;
    notice.scrollIntoView({ block: "nearest" });
  }
});

addEventListener("online", () => (notice.hidden = true));
