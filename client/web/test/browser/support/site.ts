import { cpSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { Program } from "./program";
import type { Scope } from "./waiting";

/** A server that answers nothing useful, and remembers what it was asked for. */
export class Bystander {
  readonly requests: string[] = [];
  private readonly server = createServer((request, response) => {
    this.requests.push(request.url ?? "");
    response.writeHead(404);
    response.end();
  });

  listen(): Promise<number> {
    return new Promise((done) => this.server.listen(0, "127.0.0.1", () => done(this.server.address().port)));
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}

/** The built files, served by Caddy with the project's own configuration. */
export class Site {
  port: number = 0;
  private readonly caddy: Program;

  private constructor(scope: Scope) {
    this.caddy = new Program(scope);
  }

  static async start(scope: Scope, relay: string): Promise<Site> {
    const site = new Site(scope);
    const placeholder = new Bystander();
    site.port = await placeholder.listen();
    placeholder.close();
    cpSync(".build/web", site.files, { recursive: true });
    const config = join(site.caddy.home, "Caddyfile");
    writeFileSync(config, `{\n\tadmin off\n\tdefault_bind 127.0.0.1\n}\n\nimport ${resolve("client/web/Caddyfile")}\n`);
    const variables = { WEB_ADDRESS: `:${site.port}`, WEB_FILES: site.files, WEB_RELAY: relay };
    await site.caddy.start("caddy", ["run", "--config", config], /(serving initial configuration)/, variables);
    return site;
  }

  /** A copy, which a test may change. */
  get files(): string {
    return join(this.caddy.home, "site");
  }

  /** A passkey's relying party must be a name. */
  get url(): string {
    return `http://localhost:${this.port}/`;
  }

  stop(): Promise<void> {
    return this.caddy.kill();
  }
}
