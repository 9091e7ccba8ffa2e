// What `client/web/bundle` defines, and the libraries that it takes from Debian.

/** A hash of all that the app is built from. */
declare const BUILD_VERSION: string;
/** The names of the files that the app needs offline, with spaces between them. */
declare const BUILD_FILES: string;

declare module "markdown-it" {
  export interface Token {
    readonly type: string;
    readonly tag: string;
    readonly nesting: -1 | 0 | 1;
    readonly hidden: boolean;
    /** The first line and the one after the last, counted from 0. */
    readonly map: [number, number] | null;
    readonly children: Token[] | null;
    content: string;
    attrGet(name: string): string | null;
  }

  export interface InlineState {
    readonly src: string;
    readonly posMax: number;
    pos: number;
    push(type: string, tag: string, nesting: -1 | 0 | 1): Token;
  }

  export default class MarkdownIt {
    constructor(options: { html: boolean; linkify: boolean; breaks: boolean });
    readonly inline: {
      readonly ruler: {
        before(rule: string, name: string, body: (state: InlineState, isSilent: boolean) => boolean): void;
      };
    };
    readonly block: {
      readonly ruler: { before(rule: string, name: string, body: () => boolean): void };
      State: new (
        ...values: unknown[]
      ) => { readonly tokens: Token[]; push(type: string, tag: string, nesting: -1 | 0 | 1): Token };
    };
    readonly linkify: { set(options: { fuzzyLink: boolean; fuzzyEmail: boolean }): void };
    parse(text: string, environment: object): Token[];
  }
}

declare module "qrcode-generator" {
  interface Code {
    addData(text: string): void;
    make(): void;
    getModuleCount(): number;
    isDark(row: number, column: number): boolean;
  }
  export default function qrcode(version: 0, correction: "L" | "M"): Code;
}
