// Swagger UI shows one family at a time, from that family's own document.
const FIRST_FAMILY = document.documentElement.dataset.firstFamily;
const chosenFamily = () => location.hash.match(/^#\/([\w-]+)/)?.[1] ?? FIRST_FAMILY;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, item]) => [key, change(item)]));
const narrow = matchMedia("(max-width: 899px)");
let shownFamily;
let shownDocument;

async function fetchDocument(family) {
  const response = await fetch(`openapi/${family}.json`);
  if (response.status === 404 && family !== FIRST_FAMILY) return fetchDocument(FIRST_FAMILY);
  if (!response.ok) throw new Error(`the service answered ${response.status}`);
  return response.json();
}

// By itself, Swagger UI shows an SVG as source code, and offers no way to save a picture.
function showAndSave({ React }) {
  const h = React.createElement;

  function File({ content, contentType, name, children }) {
    const [url, setUrl] = React.useState();
    React.useEffect(() => {
      // A data URL, unlike a blob's, does not share this page's origin when it is opened by itself.
      const reader = new FileReader();
      reader.onload = () => setUrl(reader.result);
      reader.readAsDataURL(new Blob([content], { type: contentType }));
      return () => reader.abort();
    }, [content, contentType]);
    const shown = contentType.startsWith("image/") ? h("img", { className: "picture", src: url, alt: name }) : children;
    return url ? h("div", null, shown, h("a", { href: url, download: name }, `Save ${name}`)) : null;
  }

  const responseBody = (Original) => (props) => {
    const name = String(props.headers?.["content-disposition"]).match(/filename="(.+)"/)?.[1];
    const original = h(Original, props);
    return name && !name.endsWith(".json") ? h(File, { ...props, name }, original) : original;
  };
  return { wrapComponents: { responseBody } };
}

// A one-line box would lose the line ends of pasted cells, and Reset would drop a file but leave its name showing.
function tableInputs({ React }) {
  const h = React.createElement;

  function FileInput({ value, onChange }) {
    const input = React.useRef();
    React.useEffect(() => {
      if (!value) input.current.value = "";
    }, [value]);
    return h("input", { type: "file", ref: input, onChange: (event) => onChange(event.target.files[0]) });
  }

  const JsonSchema_string = (Original) => (props) => {
    if (props.schema?.get("format") === "binary") return h(FileInput, props);
    if (props.schema?.get("contentMediaType") !== "text/csv") return h(Original, props);
    const onChange = (event) => props.onChange(event.target.value);
    return h("textarea", { className: "pasted", value: props.value ?? "", onChange });
  };
  return { wrapComponents: { JsonSchema_string } };
}

// Swagger UI reads all that it is given before it draws. So it gets an outline, and each operation when that is opened.
function outline({ paths, components, ...rest }) {
  const heading = ({ tags, summary, operationId, security }) => ({ tags, summary, operationId, security });
  const { securitySchemes } = components;
  return {
    ...rest,
    paths: mapValues(paths, (methods) => mapValues(methods, heading)),
    components: { securitySchemes },
  };
}

// Swagger UI's own resolver is made for any document, and is slow. These documents refer only to their own schemas.
function resolved(node, within = []) {
  if (node === null || typeof node !== "object") return node;
  if (Array.isArray(node)) return node.map((item) => resolved(item, within));
  const { $ref, ...rest } = node;
  const name = $ref?.split("/").pop();
  if (!name) return mapValues(rest, (item) => resolved(item, within));
  if (within.includes(name)) return { type: "object", title: name, ...rest };
  return resolved({ ...shownDocument.components.schemas[name], ...rest }, [...within, name]);
}

function operationsOnDemand() {
  async function resolveSubtree(_, path) {
    const spec = resolved(path.reduce((node, key) => node?.[key], shownDocument));
    for (const [status, response] of Object.entries(spec?.responses ?? {})) {
      if (status !== "200" && status !== "422") delete response.content; // every error has the same schema
    }
    return { errors: [], spec };
  }
  return { fn: { resolveSubtree } };
}

// Swagger UI invents a sample of each answer. It is slow to draw, and its numbers could be taken for a result.
function schemasForSamples({ React }) {
  const h = React.createElement;

  function Fields(props) {
    const [open, setOpen] = React.useState(false);
    const onToggle = (event) => setOpen(event.target.open);
    const schema = open && h(props.getComponent("ModelWrapper"), { ...props, expandDepth: 1 });
    return h("details", { className: "fields", onToggle }, h("summary", null, "Its fields"), schema);
  }

  const modelExample = (Original) => (props) => {
    if (!props.specPath.includes("responses")) return h(Original, props);
    return props.schema?.has("properties") ? h(Fields, props) : null;
  };
  return { wrapComponents: { modelExample } };
}

// The page has its own header.
const noIntroduction = () => ({ components: { InfoContainer: () => null } });

function markChosen(family) {
  for (const link of document.querySelectorAll("body > nav a")) link.ariaCurrent = link.hash === `#/${family}`;
}

// A picture of the usual width would be scaled down on a phone, until its legend could not be read.
function narrowPictures({ paths }) {
  const bodies = Object.entries(paths).filter(([path]) => path.endsWith("/plot"));
  for (const [, { post }] of bodies) {
    for (const { value } of Object.values(post.requestBody.content["application/json"].examples)) {
      value.figure = { ...value.figure, width: Math.max(innerWidth - 40, 320) };
    }
  }
}

function startSwagger(spec) {
  return SwaggerUIBundle({
    dom_id: "#swagger-ui",
    spec,
    plugins: [showAndSave, tableInputs, operationsOnDemand, schemasForSamples, noIntroduction],
    deepLinking: true,
    defaultModelsExpandDepth: -1,
    displayRequestDuration: true,
    tryItOutEnabled: true,
    validatorUrl: null,
  });
}

// The first document arrives while Swagger UI loads. If it fails, it is asked for again, and that failure is shown.
const early = { family: chosenFamily(), fetched: fetchDocument(chosenFamily()).catch(() => null) };
let ui;

async function showChosen() {
  const family = chosenFamily();
  const failure = document.getElementById("failure");
  markChosen(family);
  failure.hidden = true;
  if (family === shownFamily) return;
  let fetched;
  try {
    fetched = (early.family === family && (await early.fetched)) || (await fetchDocument(family));
  } catch (error) {
    if (family !== chosenFamily()) return;
    failure.firstChild.textContent = `The forms for ${family} could not be loaded (${error.message}).`;
    failure.hidden = false;
    return;
  }
  if (family !== chosenFamily()) return;
  if (innerWidth < 640) narrowPictures(fetched);
  shownFamily = family;
  shownDocument = fetched;
  if (ui) ui.specActions.updateSpec(JSON.stringify(outline(fetched)));
  else ui = startSwagger(outline(fetched));
}

addEventListener("DOMContentLoaded", () => {
  const menu = document.querySelector("body > nav details");
  menu.open = !narrow.matches || !location.hash;
  menu.addEventListener("click", (event) => {
    if (!event.target.closest("a")) return;
    menu.open = !narrow.matches;
    scrollTo(0, 0);
  });
  document.querySelector("#failure button").addEventListener("click", showChosen);
  addEventListener("hashchange", showChosen);
  showChosen();
});
