// A request as a shell command and as a Python program. A token is read from the environment, and is never copied.
import { formFields, isUpload, token } from "../client.js";

const address = ({ route }) => new URL(`v1/${route}`, location.href).href;
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function asCurl(request) {
  const part = ([name, value]) =>
    value instanceof File
      ? `-F ${quoted(`file=@"${value.name.replace(/["\\]/g, "\\$&")}"`)}`
      : `--form-string ${quoted(`${name}=${value}`)}`;
  const body = isUpload(request) ? formFields(request.body).map(part) : [`-d ${quoted(JSON.stringify(request.body))}`];
  const header = token() ? ['-H "Authorization: Bearer $TOKEN"'] : [];
  return [`curl ${quoted(address(request))}`, ...header, ...body].join(" \\\n  ");
}

function literal(value) {
  if (value instanceof File) return `open(${literal(value.name)}, "rb")`;
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (value && typeof value === "object") return `{${Object.entries(value).map(entry).join(", ")}}`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? "None" : JSON.stringify(value);
}

const entry = ([name, value]) => `${literal(name)}: ${literal(value)}`;
const dictionary = (entries) => ["{", ...entries.map((each) => `        ${entry(each)},`), "    }"].join("\n");

export function asPython(request) {
  const fields = isUpload(request) ? formFields(request.body) : Object.entries(request.body);
  const isTable = ([name]) => name === "file" || name === "text";
  const files = fields.filter(isTable).map(([, value]) => `files={"file": ${literal(value)}}`);
  const body = `${isUpload(request) ? "data" : "json"}=${dictionary(fields.filter((each) => !isTable(each)))}`;
  const header = token() ? ['headers={"Authorization": "Bearer " + os.environ["TOKEN"]}'] : [];
  const lines = [literal(address(request)), ...header, ...files, body, "timeout=60"].map((each) => `    ${each},`);
  const imports = token() ? ["import os", "", "import httpx"] : ["import httpx"];
  return [...imports, "", "response = httpx.post(", ...lines, ")", "print(response.text)"].join("\n");
}
