export interface Scope {
  after(action: () => unknown): void;
}

/** Long enough for a busy machine. Only a failing test waits for it. */
export const PATIENCE: number = Number(process.env.NOTEWRAP_TEST_PATIENCE ?? 60) * 1000;

/** Tries until the answer is truthy. An error counts as no, since a page that is loading cannot be asked. */
export async function until<Value>(what: string, attempt: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
  const deadline = Date.now() + PATIENCE;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await attempt();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error(`Waited in vain for ${what}`, { cause });
}
