// Shows a message. Its layout is changed as text, since parsing it would risk showing something else.
const { html, scrolling } = await import(new URL("?dom", import.meta.url));

// mostShown keeps a long message from freezing the page.
const mostShown = 500_000;

// indentXML only adds line breaks between tags.
function indentXML(text) {
  const start = text.search(/^</m);
  if (start < 0 || /\n\s+</.test(text.slice(start))) return text;
  let depth = 0;
  const parts = text.slice(start).split(/(?<=>)(?=<)/).map((part) => {
    if (part.startsWith("</")) depth = Math.max(0, depth - 1);
    const padded = "  ".repeat(Math.min(depth, 20)) + part;
    if (/^<[^/?!]/.test(part) && !/<\/|\/>$/.test(part)) depth++;
    return padded;
  });
  return text.slice(0, start) + parts.join("\n");
}

function indentJSON(json) {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, 20))}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/g, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth = Math.max(0, depth - 1);
      return newLine() + token;
    }
    return { ",": `,${newLine()}`, ":": ": " }[token] ?? token;
  });
}

const withoutFiles = (text) =>
  text.replace(/[A-Za-z0-9+/]+/g, (run) => (run.length > 2000 ? `${run.slice(0, 60)}… and ${run.length - 60} characters more` : run));

export function text(label, content, isJSON = false) {
  const short = withoutFiles(content);
  const indent = isJSON ? indentJSON : indentXML;
  const rest = short.length > mostShown && `\n… and ${short.length - mostShown} characters more`;
  return scrolling(label, html("pre", {}, indent(short.slice(0, mostShown)) || "(nothing)", rest));
}
