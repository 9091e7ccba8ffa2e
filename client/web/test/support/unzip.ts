import { execFileSync } from "node:child_process";
import type { Bytes } from "../../src/core/api";

const SCRIPT: string = `
import io, json, sys, zipfile
archive = zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read()))
print(json.dumps({name: archive.read(name).decode("latin1") for name in archive.namelist()}))`;

/** Each file's bytes as Latin-1, by its name, as Python reads them. That checks their checksums too. */
export function unzip(archive: Bytes): Record<string, string> {
  const output = execFileSync("python3", ["-c", SCRIPT], { input: archive, maxBuffer: 64 << 20 });
  return JSON.parse(new TextDecoder().decode(output));
}
