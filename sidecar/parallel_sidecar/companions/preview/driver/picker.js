// Lets the user pick an element with Alt+click, or with F2 and a click. See picking.py for why a page cannot.
(() => {
  if (globalThis.pictureTaken) return;
  const MAX_MARKUP = 8000;
  const MAX_VALUE = 300;
  const MARGIN = 12;
  const SECRET = /passw|passcode|secret|token|csrf|xsrf|nonce|session|credential|bearer|api.?key|\bjwt\b|\beyJ/i;
  const UNTYPED = /^(button|submit|reset|image|checkbox|radio|range|color)$/;
  const UNSEEN = /^(script|style|template|noscript|meta|link)$/;
  const VOID = /^(area|base|br|col|embed|hr|img|input|source|track|wbr)$/;

  // The frames from this one up, without the top. One that is of another origin than its parent has no picker.
  const frames = [];
  for (let inner = window; inner !== top; inner = inner.parent) {
    if (!inner.frameElement) return;
    frames.push(inner.frameElement);
  }

  // A form's field named "id" or "children" hides that property of the form.
  const own = (element, name) => Reflect.get(Element.prototype, name, element);
  const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&${{ "&": "amp", "<": "lt", ">": "gt" }[sign] ?? "quot"};`);
  const short = (text, size) => (text.length > size ? `${text.slice(0, size)}…` : text);
  const isTyped = (element) =>
    element.isContentEditable === true ||
    element.localName === "textarea" ||
    (element.localName === "input" && !UNTYPED.test(element.type));

  function* everything(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      const inner = element.shadowRoot ?? element.contentDocument;
      if (inner?.nodeType) yield* everything(inner);
    }
  }

  function selectorOf(element) {
    const root = element.getRootNode();
    const isUnique = (selector) => root.querySelectorAll(selector).length === 1;
    const steps = [];
    for (let at = element; at; at = at.parentElement) {
      const tag = CSS.escape(own(at, "localName"));
      const [id, test] = [own(at, "id"), at.getAttribute("data-testid")];
      const names = [id && `#${CSS.escape(id)}`, test && `[data-testid="${CSS.escape(test)}"]`];
      const classes = [...own(at, "classList")].slice(0, 2).map((name) => `.${CSS.escape(name)}`);
      const plain = tag + classes.join("");
      const siblings = at.parentElement ? [...own(at.parentElement, "children")] : [...root.children];
      const isAlone = siblings.filter((one) => one.matches(plain)).length === 1;
      const place = isAlone ? plain : `${plain}:nth-child(${siblings.indexOf(at) + 1})`;
      steps.unshift(names.find((name) => name && isUnique(name)) || place);
      if (isUnique(steps.join(" > "))) break;
    }
    const outer = root.host?.nodeType ? root.host : root.defaultView?.frameElement;
    return (outer ? `${selectorOf(outer)} >>> ` : "") + steps.join(" > ");
  }

  function valueOf(element, { name, value }) {
    const isPlain = /^(id|class|name|type|for|role|placeholder|autocomplete|title|alt|aria-.*|data-testid)$/;
    if (isPlain.test(name)) return value;
    if (/^(href|src|srcset|action|formaction|poster|data|ping)$/.test(name))
      return value
        .replace(/^data:([^,]*),.*/s, "data:$1,…")
        .replace(/\/\/[^/]*@/g, "//")
        .replace(/=[^&#\s]*/g, "=…");
    const isValue = /value/.test(name) && isTyped(element);
    return isValue || name === "srcdoc" || SECRET.test(name) || SECRET.test(value) ? "…" : value;
  }

  /** Without scripts, comments, what is typed into fields, and attributes that look like secrets. */
  function markupOf(picked) {
    const passwords = [...everything(top.document)]
      .filter((one) => isTyped(one) && SECRET.test(`${one.type} ${one.name} ${one.id} ${one.autocomplete}`))
      .map((one) => one.value ?? "")
      .filter((value) => value.length >= 4);
    const safe = (text) => passwords.reduce((rest, password) => rest.replaceAll(password, "…"), text);
    let markup = "";
    function write(node) {
      if (markup.length > MAX_MARKUP) return;
      if (node instanceof Text && !node.parentElement?.isContentEditable)
        markup += escaped(safe(node.data).slice(0, MAX_MARKUP * 4).replace(/\s+/g, " "));
      if (!(node instanceof Element) || node === overlay) return;
      const tag = own(node, "localName");
      if (UNSEEN.test(tag)) return;
      markup += `<${tag}`;
      for (const one of own(node, "attributes"))
        markup += ` ${one.name}="${escaped(short(safe(valueOf(node, one)), MAX_VALUE))}"`;
      markup += ">";
      if (tag !== "textarea") [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes].forEach(write);
      if (!VOID.test(tag)) markup += `</${tag}>`;
    }
    write(picked);
    return short(markup, MAX_MARKUP);
  }

  /** What is in sight of it, and a little around that, in the top frame's viewport. */
  function boxOf(element) {
    let { x, y, width, height } = element.getBoundingClientRect();
    for (const frame of frames) {
      x += frame.getBoundingClientRect().x + frame.clientLeft;
      y += frame.getBoundingClientRect().y + frame.clientTop;
    }
    const [left, upper] = [Math.max(x - MARGIN, 0), Math.max(y - MARGIN, 0)];
    const right = Math.min(x + width + MARGIN, top.innerWidth);
    return { x: left, y: upper, width: right - left, height: Math.min(y + height + MARGIN, top.innerHeight) - upper };
  }

  /** Turns typed text into dots, and hides frames that cannot be looked into. Returns the way back. */
  function veil() {
    const undoings = [];
    for (const element of everything(top.document)) {
      const isForeign = element.localName === "iframe" && !element.contentDocument;
      if (!isForeign && !isTyped(element)) continue;
      // A style sheet would not reach into shadow roots, and the page's security policy could refuse it.
      const [name, value] = isForeign ? ["filter", "opacity(0)"] : ["-webkit-text-security", "disc"];
      const { style } = element;
      const earlier = [style.getPropertyValue(name), style.getPropertyPriority(name)];
      style.setProperty(name, value, "important");
      undoings.push(() => {
        style.setProperty(name, ...earlier);
        if (element.getAttribute("style") === "") element.removeAttribute("style");
      });
    }
    return () => undoings.forEach((undo) => undo());
  }

  const overlay = document.createElement("parallel-picker");
  const shade = overlay.attachShadow({ mode: "closed" });
  const [outline, hint] = [0, 1].map(() => shade.appendChild(document.createElement("div")));
  const FLOATING = "position:fixed;pointer-events:none;z-index:2147483647;box-sizing:border-box;";
  overlay.style.cssText = "all:initial;display:contents";
  outline.style.cssText = `${FLOATING}display:none;border:2px solid #2563eb;background:#2563eb22`;
  hint.style.cssText = `${FLOATING}right:12px;bottom:12px;padding:6px 12px;border-radius:14px;
    font:13px system-ui,sans-serif;color:#fff;background:#1f2937e6`;
  let isArmed = false;
  let isSwallowing = false;
  let unveil;

  function draw(target, text) {
    if (unveil) return;
    outline.style.display = target ? "block" : "none";
    const { x, y, width, height } = target?.getBoundingClientRect() ?? {};
    if (target)
      Object.assign(outline.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    hint.style.display = frames.length && !text ? "none" : "block";
    hint.textContent = text ?? (isArmed ? "Click an element · Esc cancels" : "Alt+click or F2 picks an element");
    if (!overlay.isConnected) document.documentElement.append(overlay);
  }

  function pick(element) {
    const facts = { selector: selectorOf(element), markup: markupOf(element), box: boxOf(element) };
    isArmed = false;
    overlay.remove();
    unveil = veil();
    reportPick(JSON.stringify(facts));
  }

  globalThis.pictureTaken = () => {
    unveil?.();
    unveil = undefined;
    draw(undefined, "Picked. It goes with your next task or message.");
  };

  const targetOf = (event) => event.composedPath().find((one) => one instanceof Element);
  const on = (type, act) => addEventListener(type, (event) => event.isTrusted && act(event), true);
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  on("pointermove", (event) => {
    if (isArmed || event.altKey) draw(targetOf(event));
    else if (outline.style.display !== "none" || document.readyState === "complete") draw();
  });
  on("pointerdown", (event) => {
    isSwallowing = event.button === 0 && (isArmed || event.altKey);
    if (!isSwallowing) return;
    swallow(event);
    if (!unveil) pick(targetOf(event));
  });
  for (const type of ["mousedown", "pointerup", "mouseup", "click", "dblclick"])
    on(type, (event) => isSwallowing && swallow(event));
  on("keydown", (event) => {
    isSwallowing = false;
    if (event.key !== "F2" && !(isArmed && event.key === "Escape")) return;
    swallow(event);
    isArmed = !isArmed;
    draw();
  });
  on("keyup", (event) => event.key === "Alt" && outline.style.display !== "none" && draw());
  // Not sooner, since a framework may compare the document with what its server sent.
  on("pageshow", () => frames.length || setTimeout(draw, 1000));
})();
