// The worker's entry point. It is shared between the tabs where the browser can do that.

import * as core from "../core";
import { createWasm, type Modules } from "../wasm";
import { Device } from "./device";
import { moduleLoader } from "./module-files";
import { type Call, failureOf, type Message } from "./protocol";

type Port = Pick<MessagePort, "postMessage" | "onmessage">;

/** Resolves once this worker has the Web Lock, which it keeps until it ends. */
function hold(name: string): Promise<void> {
  return new Promise((resolve) => {
    void navigator.locks.request(name, () => {
      resolve();
      return new Promise<never>(() => undefined);
    });
  });
}

const ports: Port[] = [];
const wasm: Modules = createWasm(moduleLoader());
const lifeline: string = `notewrap-worker-${crypto.randomUUID()}`;
const isAlive: Promise<void> = hold(lifeline);
const device: Device = new Device(core, wasm, tellAll, hold("notewrap-device"));

function tellAll(message: Message): void {
  for (const port of ports) port.postMessage(message);
}

async function answer(call: Call): Promise<Message> {
  try {
    const target = call.target === "vault" ? await device.vault() : { device, wasm }[call.target];
    const value: unknown = await Reflect.apply(Reflect.get(target, call.method), target, call.values);
    return { type: "result", id: call.id, value };
  } catch (error) {
    return { type: "failure", id: call.id, failure: failureOf(error) };
  }
}

async function serve(port: Port): Promise<void> {
  port.onmessage = async (event: MessageEvent<Call>) => port.postMessage(await answer(event.data));
  await isAlive;
  ports.push(port);
  port.postMessage({ type: "hello", lifeline } satisfies Message);
  port.postMessage({ type: "state", state: device.state } satisfies Message);
}

if ("onconnect" in self) self.addEventListener("connect", (event) => (event as MessageEvent).ports.forEach(serve));
else void serve(self as unknown as Port);
