// The content of messages and artifacts, in A2A's JSON.

export const textOf = (parts = []) =>
  parts
    .map((part) => part.text)
    .filter(Boolean)
    .join("\n\n");

export const bytesOf = (part) => Uint8Array.from(atob(part.raw), (each) => each.charCodeAt(0));

/** A part as `{text}`, `{data}` or `{file}`. */
export function contentOf(part) {
  if ("text" in part) return { text: part.text };
  if ("data" in part) return { data: part.data };
  if ("raw" in part && part.mediaType === "application/json" && !part.filename) {
    // How data travels that a data part would round. Its text is kept, since parsing rounds too.
    const source = new TextDecoder().decode(bytesOf(part));
    try {
      return { data: JSON.parse(source), source };
    } catch {
      return { file: part };
    }
  }
  return { file: part };
}

/** Each part's content, with the chunks of streamed text joined. */
export function contentsOf(parts = []) {
  const contents = [];
  for (const content of parts.map(contentOf)) {
    const last = contents.at(-1);
    if (last && "text" in last && "text" in content) last.text += content.text;
    else contents.push(content);
  }
  return contents;
}

/** The value of `name` in the first data part that has it. */
export function fieldOf(parts = [], name) {
  return parts.map((part) => contentOf(part).data?.[name]).find((value) => value !== undefined);
}

export const jsonOf = (content) => content.source ?? JSON.stringify(content.data, null, 2);

export const isWebAddress = (url) => /^https?:\/\//i.test(url ?? "");

export function filePart(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}. Attach it again.`));
    reader.onload = () => {
      const raw = file.size ? reader.result.slice(reader.result.lastIndexOf(",") + 1) : "";
      resolve({ raw, filename: file.name, mediaType: file.type || typeByName(file.name) });
    };
    reader.readAsDataURL(file);
  });
}

// Browsers do not all know these, and an agent that takes only text would not be sent them.
const TEXT_TYPES = { md: "text/markdown", markdown: "text/markdown", log: "text/plain" };
const typeByName = (name) =>
  TEXT_TYPES[name.split(".").at(-1).toLowerCase()] ?? "application/octet-stream";
