async function canMake(name: string, uses: KeyUsage[]): Promise<boolean> {
  try {
    await crypto.subtle.generateKey({ name }, false, uses);
    return true;
  } catch {
    return false;
  }
}

/** What this browser lacks, in words for its user. */
export async function lacking(): Promise<string[]> {
  if (!isSecureContext)
    return ["A secure connection. Open this page by https, with a certificate that this device trusts"];
  const needs: [string, boolean][] = [
    ["Ed25519 signatures in Web Crypto", await canMake("Ed25519", ["sign"])],
    ["X25519 key agreement in Web Crypto", await canMake("X25519", ["deriveBits"])],
    ["WebAssembly, which a lockdown mode may have turned off", typeof WebAssembly === "object"],
    ["IndexedDB, to keep the notes", typeof indexedDB === "object" && indexedDB !== null],
    ["Web Locks", "locks" in navigator],
    ["Web workers", typeof Worker === "function"],
    ["The JavaScript of 2024", "groupBy" in Map && "canParse" in URL && "toWellFormed" in String.prototype],
  ];
  return needs.filter(([, isMet]) => !isMet).map(([name]) => name);
}
