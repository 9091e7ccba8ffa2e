import { type Bytes, type Platform, VaultError } from "../api";
import { LIMITS } from "../format/limits";
import { base64url, concat, fromUtf8 } from "../support/bytes";
import { cancelled, Refusal, relayDamaged } from "../support/errors";
import { onAbort } from "../support/tasks";

export interface Call {
  readonly route: string;
  readonly body: Bytes;
  readonly token?: Bytes;
  /** How long the relay may stay silent on purpose. */
  readonly waitSeconds?: number;
  readonly signal?: AbortSignal | undefined;
}

export interface Usage {
  readonly used: number;
  readonly quota: number;
}

const MEDIA_TYPE: string = "application/vnd.notewrap";
const SILENCE_MILLISECONDS: number = 30_000;
/** `fetch` does not tell how an upload goes, so it gets the time that it would take at this rate. */
const SLOWEST_BYTES_A_SECOND: number = 3000;

/** The address without final slashes. Throws unless it may be used. */
export function relayAddress(text: string): string {
  const url = text.trim().replace(/(?<!\/)\/+$/, "");
  const isPlain = url.length <= LIMITS.url && /^https?:\/\/[!-~]+$/.test(url) && !/[@?#\\]/.test(url);
  if (!isPlain || !URL.canParse(url)) {
    throw new VaultError(
      "invalid_input",
      "A relay's address looks like https://relay.example.org, with no user name or query.",
    );
  }
  if (url.startsWith("http:") && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname)) {
    throw new VaultError("insecure_relay", `${url} is plain HTTP, so the network would see the login. Use https://.`);
  }
  return url;
}

/** Carries messages to one relay, within the limits on their size and time. */
export class Transport {
  /** How full the account is, if an answer has said so. */
  usage: Usage | null = null;

  constructor(
    readonly url: string,
    private readonly fetch: Platform["fetch"],
    private readonly closed: AbortSignal | undefined,
  ) {}

  async send(call: Call): Promise<Bytes> {
    const { response, body } = await this.exchange(call);
    if (response.status === 200 && response.headers.get("Content-Type")?.startsWith(MEDIA_TYPE)) {
      const usage = /^(\d{1,18})\/(\d{1,19})$/.exec(response.headers.get("Notewrap-Usage") ?? "");
      if (usage) this.usage = { used: Number(usage[1]), quota: Number(usage[2]) };
      return body;
    }
    const reason = `something other than a relay answered, with status ${response.status}`;
    throw parseRefusal(body) ?? this.unreachable(reason);
  }

  private async exchange(call: Call): Promise<{ response: Response; body: Bytes }> {
    const controller = new AbortController();
    const release = onAbort([this.closed, call.signal], () => controller.abort());
    let timer: ReturnType<typeof setTimeout> | undefined;
    const allow = (extraSeconds: number): void => {
      clearTimeout(timer);
      timer = setTimeout(() => controller.abort(), SILENCE_MILLISECONDS + extraSeconds * 1000);
    };
    try {
      controller.signal.throwIfAborted();
      allow((call.waitSeconds ?? 0) + call.body.length / SLOWEST_BYTES_A_SECOND);
      // A browser's own `fetch` refuses to be called as a method of anything else.
      const fetch = this.fetch;
      const response = await fetch(`${this.url}/v1/${call.route}`, {
        method: "POST",
        headers: {
          "Content-Type": MEDIA_TYPE,
          ...(call.token && { Authorization: `Bearer ${base64url(call.token)}` }),
        },
        body: call.body,
        credentials: "omit",
        redirect: "error",
        referrerPolicy: "no-referrer",
        signal: controller.signal,
      });
      return { response, body: await readBody(response, () => allow(0)) };
    } catch (error) {
      controller.abort();
      if (error instanceof VaultError) throw error;
      if (this.closed?.aborted || call.signal?.aborted) throw cancelled();
      throw this.unreachable("there is no connection, or the browser does not trust its certificate");
    } finally {
      clearTimeout(timer);
      release();
    }
  }

  private unreachable(reason: string): VaultError {
    return new VaultError("unreachable", `The relay at ${this.url} cannot be reached: ${reason}. Changes are kept.`);
  }
}

async function readBody(response: Response, onProgress: () => void): Promise<Bytes> {
  const reader = response.body?.getReader();
  const parts: Bytes[] = [];
  let size = 0;
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    size += part.value.length;
    if (size > LIMITS.message) throw relayDamaged(`it sent over ${LIMITS.message} bytes in one answer`);
    parts.push(part.value);
    onProgress();
  }
  return concat(parts);
}

function parseRefusal(body: Bytes): Refusal | null {
  try {
    const { code, message } = JSON.parse(fromUtf8(body) ?? "").error;
    return typeof code === "string" && typeof message === "string" ? new Refusal(code, message) : null;
  } catch {
    return null;
  }
}
