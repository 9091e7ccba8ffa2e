// `automatic` takes their prompts, so one import is enough for an app.
@_exported import NotewrapKeyStore
@_exported import NotewrapPassphraseStore
@_exported import NotewrapTPMPINStore
