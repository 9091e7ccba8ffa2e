extension Page {
    static let script: String = #"""
        const element = (id) => document.getElementById(id);
        // A site's page sends the browser back with one field of an answer after the token.
        const [token, returnedField, returnedValue] = location.hash.slice(1).split("/");
        const prompts = new AbortController();
        let request, createdID, hasEnded = false;

        const decode = (text) =>
          Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
        // Providers variously return a buffer, a view or a plain array.
        const bytes = (value) => ArrayBuffer.isView(value)
          ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);
        const encode = (value) =>
          btoa(String.fromCharCode(...bytes(value))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
        const descriptors = (ids) => ids.map((id) => ({ type: "public-key", id: decode(id) }));
        // Nobody checks a signature: the proof that counts is that the output opens a record.
        const challenge = () => crypto.getRandomValues(new Uint8Array(32));

        const reachesPhones = !/Linux.*Firefox\//.test(navigator.userAgent);

        async function call(path, body = {}) {
          const headers = { Authorization: `Bearer ${token}` };
          const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
          if (!response.ok) throw new Error(`status ${response.status}`);
          return response.json();
        }

        function show(state, text) {
          const isOpen = ["ready", "waiting", "retry"].includes(state);
          document.body.dataset.state = state;
          element("status").textContent = text;
          element("actions").hidden = element("caution").hidden = !isOpen;
          element("purpose").hidden = !isOpen || !request.purpose;
          element("no-phone").hidden = !isOpen || reachesPhones;
          // A disabled button would lose the keyboard's focus.
          element("go").ariaDisabled = String(state === "waiting");
          if (state === "retry") element("go").textContent = "Try again";
        }

        function end(state, text) {
          const app = request?.app ?? "the program";
          const [title, advice] = {
            done: [request?.user ? "Passkey created" : "Passkey received",
              `Close this tab and go back to ${app}, which finishes from here.`],
            cancelled: ["Cancelled", `Nothing was sent to ${app}. You can close this tab.`],
            failed: ["That did not work", text],
            expired: ["This request has ended",
              `It timed out, was stopped, or was answered in another tab. To try again, start over in ${app}.`],
          }[state];
          hasEnded = true;
          prompts.abort();
          show(state, advice);
          document.title = element("title").textContent = title;
          element("title").focus();
        }

        async function send(answer) {
          if (hasEnded) return;
          hasEnded = true;
          const outcome = await call("/result", answer).catch(() => ({ state: "expired" }));
          end(outcome.state, outcome.text);
          call("/done").catch(() => {});
        }

        function create() {
          return navigator.credentials.create({ signal: prompts.signal, publicKey: {
            rp: request.rp,
            user: { ...request.user, id: decode(request.user.id) },
            challenge: challenge(),
            pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: "public-key", alg })),
            authenticatorSelection: { residentKey: "required", requireResidentKey: true, userVerification: "required" },
            excludeCredentials: descriptors(request.credentials),
            timeout: request.timeout,
            extensions: { prf: { eval: { first: decode(request.salt) } } },
          } });
        }

        function evaluate(ids) {
          return navigator.credentials.get({ signal: prompts.signal, publicKey: {
            rpId: request.rp.id,
            challenge: challenge(),
            allowCredentials: descriptors(ids),
            userVerification: "required",
            timeout: request.timeout,
            extensions: { prf: { eval: { first: decode(request.salt) } } },
          } });
        }

        async function ceremony() {
          // After a dismissed second prompt, trying again must not make a second passkey.
          if (request.user && !createdID) {
            show("waiting", "Step 1 of 2: follow your browser’s prompt to save the passkey.");
            // Some providers deny having PRF here, and give it in the next step.
            createdID = encode((await create()).rawId);
          }
          show("waiting", createdID
            ? "Step 2 of 2: use the new passkey once, to show that it works." : "Follow your browser’s prompt.");
          const used = await evaluate(createdID ? [createdID] : request.credentials);
          const output = used.getClientExtensionResults().prf?.results?.first;
          if (!output) return { failure: "no-prf" };
          if (createdID && encode(used.rawId) !== createdID) return { failure: "other" };
          const authenticatorData = encode(used.response.authenticatorData);
          return { credentialId: encode(used.rawId), output: encode(output), authenticatorData };
        }

        async function go() {
          if (hasEnded || document.body.dataset.state === "waiting") return;
          try {
            await send(await ceremony());
          } catch (error) {
            if (hasEnded) return;
            if (error.name === "NotAllowedError" || error.name === "AbortError") {
              return show("retry", "The prompt was closed, or no suitable passkey answered.");
            }
            const known = {
              InvalidStateError: "excluded", SecurityError: "no-webauthn", NotSupportedError: "no-webauthn",
            };
            await send({ failure: known[error.name] ?? "other" });
          }
        }

        async function start() {
          request = await call("/request");
          if (request.site) {
            return returnedField ? send({ [returnedField]: returnedValue }) : location.replace(request.site);
          }
          const title = request.user ? "Create a passkey" : "Use your passkey";
          document.title = `${title} – ${request.app}`;
          element("title").textContent = title;
          for (const id of ["app", "account", "purpose"]) element(id).textContent = request[id];
          element("details").hidden = !request.account;
          element("go").textContent = request.user ? "Create passkey" : "Use passkey";
          if (!window.PublicKeyCredential) return send({ failure: "no-webauthn" });
          show("ready", request.user
            ? "Your browser will ask twice: to save the passkey, and then to test it."
            : `Your browser will ask for a passkey from your ${reachesPhones ? "phone, " : ""}password manager or `
              + "security key.");
          element("go").focus();
          await call("/watch");
        }

        element("go").addEventListener("click", go);
        element("cancel").addEventListener("click", () => send({ failure: "cancelled" }));
        // A later ceremony may get the same port, and then only the fragment differs.
        addEventListener("hashchange", () => location.reload());
        start().catch(() => hasEnded || end("expired"));
        """#
}
