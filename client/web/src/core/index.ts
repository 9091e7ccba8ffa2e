// The ways to a `Vault`. They are the functions of `Core` in `api.ts`.

import type { JoinRequest, Observer, PairingDetails, Platform, Vault } from "./api";
import { parseLink } from "./format/link";
import { accountName } from "./keys/credentials";
import { memberId } from "./keys/member-keys";
import { checkedLabel } from "./keys/roster";
import { VerifiedLog } from "./log/verified-log";
import { deviceKeys, Newcomer } from "./members/newcomer";
import { relayAddress } from "./relay/transport";
import { type Identity, loadIdentity, requireNoIdentity, saveIdentity } from "./store/identity";
import { NoteStore } from "./store/note-store";
import { StagedStorage } from "./store/staged-storage";
import { hex } from "./support/bytes";
import { explained } from "./support/errors";
import { onAbort } from "./support/tasks";
import { Device } from "./vault/device";
import { Events } from "./vault/events";
import { Health } from "./vault/health";

export function open(platform: Platform): Promise<Vault> {
  return explained(async () => {
    const { storage } = platform;
    const identity = await loadIdentity(storage);
    const keys = await deviceKeys(identity);
    const [log, store, health, deviceId] = await Promise.all([
      VerifiedLog.load(storage, keys, platform),
      NoteStore.load(storage),
      Health.load(storage),
      memberId(keys.key),
    ]);
    return new Device({ identity, deviceId, log, store, health }, platform, new Events());
  });
}

export function join(platform: Platform, request: JoinRequest, observer: Observer = {}): Promise<Vault> {
  return explained(() => enter(platform, request, observer, (newcomer) => newcomer.joinWith(request.credential)));
}

export function joinByPairing(
  platform: Platform,
  text: string,
  deviceName: string,
  observer: Observer = {},
): Promise<Vault> {
  return explained(async () => {
    const link = await parseLink(text);
    return enter(platform, { ...link, deviceName }, observer, (newcomer) =>
      newcomer.joinByPairing(link, (applicant) => observer.onAnswered?.(applicant)),
    );
  });
}

export function inspectPairingLink(text: string): Promise<PairingDetails> {
  return explained(async () => {
    const { url, account, expires } = await parseLink(text);
    return { url: relayAddress(url), account: accountName(account), expires: expires * 1000 };
  });
}

/** Makes a device, which is the only place where that is done. Nothing is stored until the vault has accepted it. */
async function enter(
  given: Platform,
  request: Omit<JoinRequest, "credential">,
  observer: Observer,
  enrol: (newcomer: Newcomer) => Promise<VerifiedLog>,
): Promise<Vault> {
  await requireNoIdentity(given.storage);
  const storage = new StagedStorage(given.storage);
  const { wasm, fetch, now, random } = given;
  const platform = { storage, wasm, fetch, now, random };
  const identity: Identity = {
    url: relayAddress(request.url),
    account: accountName(request.account),
    name: checkedLabel(request.deviceName),
    secret: hex(random(32)),
  };
  const keys = await deviceKeys(identity);
  const deviceId = await memberId(keys.key);
  const events = new Events();
  events.onProgress = observer.onProgress;
  const log = await enrol(new Newcomer(identity, keys, platform, events, observer.signal));
  await log.noteAnnounced(log.chain.head.sequence);
  await saveIdentity(storage, identity);
  const store = await NoteStore.create(storage);
  await storage.flush();

  const device = new Device({ identity, deviceId, log, store, health: new Health(storage) }, platform, events);
  const release = onAbort([observer.signal], () => void device.close());
  try {
    await device.sync();
    return device;
  } catch (error) {
    await device.close();
    throw error;
  } finally {
    release();
    events.onProgress = undefined;
  }
}
