// What a client would have been sent.
const { alert, badge, fact, html, plural, quiet } = await import(new URL("?dom", import.meta.url));
const { text } = await import(new URL("?text", import.meta.url));

export const describeFault = (message, cause) =>
  alert(message, cause && html("span", { class: "cause" }, "Cause: ", html("code", {}, cause)));

export function replyHeading({ status, degraded, masked, refusedEdit }) {
  const tone = status >= 400 ? "bad" : refusedEdit ? "doubtful" : "good";
  return html("h3", { role: "status" }, "Reply ", badge(String(status), tone),
    refusedEdit && badge("from before the refused edit", "doubtful"),
    degraded && badge(`degraded: ${degraded.join(", ")}`, "doubtful"),
    masked && badge("secrets are masked", "doubtful"));
}

// save gives the file no type of its own, or a page in it would run as the console's.
function save({ field, name, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const address = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  html("a", { href: address, download: name || field }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function describeFile(file) {
  const size = file.base64 && plural(Math.floor((file.base64.replace(/[\s=]/g, "").length * 3) / 4), "byte");
  const about = [file.contentType, size || "empty, or too large for the console"].filter(Boolean).join(", ");
  return html("li", {}, html("code", {}, file.name || file.field), " ", html("span", { class: "quiet" }, about), " ",
    size && html("button", { type: "button", class: "plain", click: () => save(file) }, "Save"));
}

export function describeReply({ header, body, leftOut, files, fault }) {
  const isJSON = header["Content-Type"]?.[0].includes("json");
  return [
    fault && describeFault(fault.message, fault.cause),
    html("dl", { class: "headers" }, Object.entries(header).map(([name, values]) => fact(name, values))),
    files && html("ul", { class: "files", "aria-label": "Files" }, files.map(describeFile)),
    text("Reply", body.replace(/^<\?xml.*?\?>\s*/, ""), isJSON),
    leftOut > 0 && quiet(`The reply goes on for ${plural(leftOut, "byte")}.`),
  ];
}
