import { type Applicant, type Bytes, VaultError } from "../api";
import { Cobblestone } from "../crypto/cobblestone";
import { derive, labelled } from "../crypto/labels";
import { type Random, sha256 } from "../crypto/primitives";
import { ZERO_HASH } from "../format/entry";
import { LIMITS } from "../format/limits";
import { linkBody, type PairingLink } from "../format/link";
import { memberId } from "../keys/member-keys";
import { isVouchedFor, type Seat } from "../keys/roster";
import { base32 } from "../support/base32";
import { Reader, Writer } from "../support/binary";
import { EMPTY, fromHex, type Hex, hex, isZero } from "../support/bytes";
import { demand } from "../support/errors";

/** How often either side asks the relay. */
export const POLL_MILLISECONDS: number = 1000;

const ANSWER_SIZE: number = 384;
/** 80 bits, so that whoever has both the link and the relay cannot search for another answer with the same code. */
const CODE_SIZE: number = 10;

export function pairingFailed(message: string): VaultError {
  return new VaultError("pairing_failed", `${message} Make a new link, and try again.`);
}

export function contested(): VaultError {
  return pairingFailed("Two devices used this link, so someone else may have seen it. Neither was added.");
}

/** The mailbox that a pairing link leads to, and the seal on what is left in it. */
export class PairingBox {
  private constructor(
    readonly mailbox: Hex,
    private readonly cipher: Cobblestone,
    private readonly vault: Hex,
  ) {}

  static async of(link: PairingLink): Promise<PairingBox> {
    const secret = fromHex(link.secret);
    const body = linkBody(link);
    const cipher = await Cobblestone.under(await derive(secret, "pairing-key", body));
    return new PairingBox(hex(await derive(secret, "pairing-mailbox", body)), cipher, link.vault);
  }

  seal(seat: Seat, random: Random): Promise<Bytes> {
    return this.cipher.seal(this.context, encodeAnswer(seat), random);
  }

  /** What both devices show of an answer. */
  async describe(seat: Seat): Promise<Applicant> {
    const hash = await sha256(labelled("pairing-code", fromHex(this.mailbox), encodeAnswer(seat)));
    const code = base32(hash.slice(0, CODE_SIZE)).replace(/.{4}(?=.)/g, "$&-");
    return { code, memberId: await memberId(seat.key), name: seat.label };
  }

  /** The seat that the new device asks for. */
  async open(sealed: Bytes): Promise<Seat> {
    const reader = new Reader(await this.cipher.open(this.context, sealed));
    demand(reader.remaining === ANSWER_SIZE, "it has a wrong size");
    const seat: Seat = {
      key: reader.hash(),
      recipient: reader.fixed(32),
      recipientProof: reader.fixed(64),
      label: reader.text(LIMITS.label),
      kind: "device",
      slotHash: ZERO_HASH,
      enrolment: "",
      added: 0,
      credentialId: EMPTY,
    };
    demand(seat.label !== "" && isZero(reader.fixed(reader.remaining)), "it is malformed");
    demand(await isVouchedFor(seat, this.vault), "its proof is wrong");
    return seat;
  }

  private get context(): Bytes {
    return labelled("pairing", fromHex(this.mailbox));
  }
}

function encodeAnswer(seat: Seat): Bytes {
  const answer = new Uint8Array(ANSWER_SIZE);
  answer.set(new Writer().hex(seat.key).fixed(seat.recipient).fixed(seat.recipientProof).text(seat.label).result);
  return answer;
}
