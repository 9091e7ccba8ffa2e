type Script = "worker.js" | "service-worker.js";

interface Policy {
  createScriptURL(name: Script): string;
}

declare const trustedTypes: { createPolicy(name: string, rules: Policy): Policy };

const rules: Policy = { createScriptURL: (name) => (name === "worker.js" ? name : "service-worker.js") };
const policy: Policy = "trustedTypes" in self ? trustedTypes.createPolicy("notewrap", rules) : rules;

/** The content security policy lets the page start no script but through this. */
export function scriptAddress(name: Script): string {
  return policy.createScriptURL(name);
}
