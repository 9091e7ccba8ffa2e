import { PATIENCE } from "./waiting";

interface Reply {
  readonly id?: number;
  readonly result?: unknown;
  readonly error?: unknown;
  readonly method?: string;
  readonly params?: unknown;
}

/** Calls over a WebSocket, in the form that the DevTools protocol and WebDriver BiDi share. */
export class Remote {
  onEvent: (method: string, parameters: unknown) => void = () => undefined;
  private readonly socket: WebSocket;
  private readonly waiters: Map<number, (reply: Reply) => void> = new Map();
  private lastId: number = 0;

  private constructor(address: string) {
    this.socket = new WebSocket(address);
    this.socket.onmessage = (event: MessageEvent<string>) => {
      const reply: Reply = JSON.parse(event.data);
      if (reply.id === undefined) this.onEvent(reply.method ?? "", reply.params);
      else this.waiters.get(reply.id)?.(reply);
    };
  }

  static connect(address: string): Promise<Remote> {
    const remote = new Remote(address);
    return new Promise((resolve, reject) => {
      remote.socket.onopen = () => resolve(remote);
      remote.socket.onerror = () => reject(new Error(`Nothing answers at ${address}`));
    });
  }

  async call<Result>(method: string, params: object = {}, sessionId?: string): Promise<Result> {
    this.lastId++;
    const id = this.lastId;
    let timer: number | undefined;
    const reply = await new Promise<Reply>((resolve) => {
      this.waiters.set(id, resolve);
      timer = setTimeout(() => resolve({ error: "no answer" }), PATIENCE);
      this.socket.send(JSON.stringify({ id, method, params, sessionId }));
    });
    clearTimeout(timer);
    this.waiters.delete(id);
    if (reply.error !== undefined) throw new Error(`${method}: ${JSON.stringify(reply)}`);
    return reply.result as Result;
  }
}
