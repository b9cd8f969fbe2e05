// The form in which a service's inputs are typed.
const { html, show } = await import(new URL("?dom", import.meta.url));

// skeleton is XML for the author to fill in.
const skeleton = (fields) => fields.map(({ name, fields }) => `<${name}>${skeleton(fields ?? [])}</${name}>`).join("");

const linesOf = (text) => text.split("\n").filter(Boolean);

function newControl(field) {
  const options = field.options ?? (field.type === "boolean" ? ["true", "false"] : null);
  const common = { required: field.required, placeholder: field.default, spellcheck: "false", autocomplete: "off" };
  if (field.type === "binary") return html("input", { required: field.required, type: "file", multiple: field.repeated });
  if (field.type === "document") return html("textarea", { ...common, rows: 3, placeholder: field.fields ? skeleton(field.fields) : "XML" });
  if (field.repeated && !field.secret) return html("textarea", { ...common, rows: 2, placeholder: "One on each line" });
  if (options) return html("select", common, html("option", { value: "" }, field.default), options.map((value) => html("option", { value }, value)));
  return html("input", { ...common, type: field.secret ? "password" : field.type === "date" ? "date" : "text" });
}

// controlFor keeps what was typed into the control that the input has had, if any.
function controlFor(field, earlier) {
  const control = newControl(field);
  if (control.type === "file" && earlier?.type === "file") control.files = earlier.files;
  const wouldShowSecret = earlier?.type === "password" && control.type !== "password";
  if (earlier && control.type !== "file" && earlier.type !== "file" && !wouldShowSecret) control.value = earlier.value;
  return control;
}

function readFile(field, file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ field, name: file.name, contentType: file.type, base64: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`The file ${file.name} cannot be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
}

export class TrialForm {
  #service;
  #controls = new Map(); // by the input's name
  #inputs = html("div", { class: "inputs" });
  #pairs = html("textarea", { rows: 2, spellcheck: "false", placeholder: "name=value, one on each line" });
  #body = html("textarea", { rows: 4, spellcheck: "false" });
  #json = html("input", { type: "checkbox" });
  #warning = html("span", { class: "quiet" }, "This is a real call, and it may change something.");
  button = html("button", {}, "Run");

  constructor(onSubmit) {
    const submit = (event) => {
      event.preventDefault();
      onSubmit();
    };
    this.node = html("form", { id: "trial", submit }, this.#inputs,
      html("div", { class: "actions" }, this.button, html("label", { class: "check" }, this.#json, " As JSON"), this.#warning));
  }

  // follow shows the inputs that the service has now.
  follow(service) {
    const focused = document.activeElement;
    let toFocus = this.#inputs.contains(focused) && focused;
    this.#service = service;
    this.#warning.hidden = service.safe;
    const labels = service.inputs.map((field) => {
      const earlier = this.#controls.get(field.name);
      const control = controlFor(field, earlier);
      this.#controls.set(field.name, control);
      if (earlier === focused) toFocus = control;
      const title = html("span", {}, field.name, " ", html("span", { class: "quiet" }, field.type, !field.required && ", optional"));
      return html("label", {}, title, control, field.description && html("span", { class: "quiet" }, field.description));
    });
    show(this.#inputs, labels, service.generic && [html("label", {}, "Inputs", this.#pairs), html("label", {}, "XML or SOAP to send", this.#body)]);
    if (toFocus) toFocus.focus();
  }

  async gather() {
    const trial = { service: this.#service.name, inputs: Object.create(null), files: [], json: this.#json.checked };
    for (const { name, type, repeated } of this.#service.inputs) {
      const { value, files } = this.#controls.get(name);
      if (type === "binary") trial.files.push(...(await Promise.all([...files].map((file) => readFile(name, file)))));
      else if (value) trial.inputs[name] = repeated && type !== "document" ? linesOf(value) : [value];
    }
    if (!this.#service.generic) return trial;
    for (const line of linesOf(this.#pairs.value)) {
      const [name, ...value] = line.split("=");
      (trial.inputs[name] ??= []).push(value.join("="));
    }
    trial.body = this.#body.value.trim();
    return trial;
  }
}
