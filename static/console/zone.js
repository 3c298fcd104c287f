// Tells the server the browser's time zone. The login page runs this too, so the first page that
// shows a time already has it.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const secure = location.protocol === "https:" ? ";secure" : "";
const year = 365 * 24 * 60 * 60;
if (zone) document.cookie = `time_zone=${zone};path=/;max-age=${year};samesite=lax${secure}`;
