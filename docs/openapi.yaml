openapi: 3.0.3
info:
  title: Notewrap relay
  version: "1"
  description: >-
    Bodies are binary messages, each named here by its type in Sources/NotewrapProtocol.
    Refusals are JSON. An unknown path gets 404 `not_found`, and a wrong method 405 `wrong_method`.
servers:
  - url: http://127.0.0.1:8484
paths:
  /healthz:
    get:
      operationId: health
      summary: Ask whether the relay can read its database
      responses:
        "200":
          description: Ready
          content: {text/plain: {schema: {type: string}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/signup:
    post:
      operationId: signUp
      summary: Create an account
      requestBody:
        description: SignUpRequest
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 131072}}}
      responses:
        "200":
          description: Position
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`, `invalid_entry`, `upgrade_required`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`invite_required`, `wrong_url`, `from_web_page`: the request has an Origin header"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "409":
          description: "`account_exists`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/login/challenge:
    post:
      operationId: challenge
      summary: Get a single-use challenge and the password salt, which is invented for an unknown account
      requestBody:
        description: AccountName
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 256}}}
      responses:
        "200":
          description: Challenge
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/login:
    post:
      operationId: login
      summary: Exchange a signed challenge for a token that lasts an hour
      requestBody:
        description: LoginRequest
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 4096}}}
      responses:
        "200":
          description: LoginReply
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_challenge`, `login_refused`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`wrong_url`: the login was signed for another address or TLS key"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/log/read:
    post:
      operationId: readLog
      summary: Read entries, or wait up to 55 seconds for one
      security: [{token: []}]
      requestBody:
        description: LogRequest
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 256}}}
      responses:
        "200":
          description: LogPage
          headers: {Notewrap-Usage: {$ref: "#/components/headers/Usage"}}
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/log/append:
    post:
      operationId: append
      summary: Append to the head, durably and all or nothing
      security: [{token: []}]
      requestBody:
        description: AppendRequest
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 1000000}}}
      responses:
        "200":
          description: Position
          headers: {Notewrap-Usage: {$ref: "#/components/headers/Usage"}}
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`, `invalid_entry`, `upgrade_required`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`quota_full`, `read_only`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "409":
          description: "`head_moved`, `missing_blobs`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/log/refill:
    post:
      operationId: refill
      summary: Append entries that the relay has lost, even without their blobs
      security: [{token: []}]
      requestBody:
        description: AppendRequest
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 1000000}}}
      responses:
        "200":
          description: Position
          headers: {Notewrap-Usage: {$ref: "#/components/headers/Usage"}}
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`, `invalid_entry`, `upgrade_required`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`quota_full`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "409":
          description: "`head_moved`, `missing_blobs`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/log/append-deletion:
    post:
      operationId: appendDeletion
      summary: Append one change that adds no blobs, up to 16 MiB over the quota
      security: [{token: []}]
      requestBody:
        description: Entry
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 131072}}}
      responses:
        "200":
          description: Position
          headers: {Notewrap-Usage: {$ref: "#/components/headers/Usage"}}
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`, `invalid_entry`, `upgrade_required`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`quota_full`, `read_only`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "409":
          description: "`head_moved`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/blobs/missing:
    post:
      operationId: missingBlobs
      summary: Ask which blobs the account lacks
      security: [{token: []}]
      requestBody:
        description: BlobNames
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 131080}}}
      responses:
        "200":
          description: BlobNames
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/blobs/upload:
    post:
      operationId: uploadBlobs
      summary: Store blobs, which go after a week, or when their room is needed, unless an entry names them
      security: [{token: []}]
      requestBody:
        description: BlobBatch
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 1000000}}}
      responses:
        "200":
          description: BlobNames
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`quota_full`, `read_only`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/blobs/download:
    post:
      operationId: downloadBlobs
      summary: Get as many of the blobs as fit in a message
      security: [{token: []}]
      requestBody:
        description: BlobNames
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 131080}}}
      responses:
        "200":
          description: BlobBatch
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`upload_only`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/usage:
    post:
      operationId: usage
      summary: Ask for the quota, and how much of it entries and their blobs take
      security: [{token: []}]
      requestBody:
        description: AccountName
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 256}}}
      responses:
        "200":
          description: Usage
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/account/delete:
    post:
      operationId: deleteAccount
      summary: Delete the token's account, on the signature of one of its credentials
      security: [{token: []}]
      requestBody:
        description: AccountDeletion
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 4096}}}
      responses:
        "200":
          description: Position
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`, `invalid_entry`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`, `bad_challenge`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "403":
          description: "`wrong_url`: the deletion was signed for another address or TLS key"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/pairing/offer:
    post:
      operationId: offerPairing
      summary: Open, read, accept or close the mailbox of a pairing link
      security: [{token: []}]
      requestBody:
        description: MailboxRequest
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 256}}}
      responses:
        "200":
          description: Mailbox
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "401":
          description: "`bad_token`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/pairing/answer:
    post:
      operationId: answerPairing
      summary: Leave a new device's sealed keys in a mailbox, or ask what became of them
      requestBody:
        description: MailboxAnswer
        required: true
        content: {application/vnd.notewrap: {schema: {type: string, format: binary, maxLength: 1024}}}
      responses:
        "200":
          description: Mailbox
          content: {application/vnd.notewrap: {schema: {type: string, format: binary}}}
        "400":
          description: "`malformed`"
          content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
        "408": {$ref: "#/components/responses/TooSlow"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
components:
  headers:
    Usage:
      description: The bytes that the account uses, a slash, and its quota. A read that may wait does not have it.
      schema: {type: string, pattern: "^[0-9]+/[0-9]+$"}
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The token of a LoginReply, in unpadded base64url. If a proxy needs Authorization, send it alone in Notewrap-Token"}
  responses:
    TooSlow:
      description: "`too_slow`. The message gives the limit, and the connection ends."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    TooLarge:
      description: "`too_large`. The message gives the limit."
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    RateLimited:
      description: "`rate_limited`. The message gives the limit."
      headers:
        Retry-After: {required: true, schema: {type: integer, minimum: 1}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Unavailable:
      description: "`unavailable`. The database failed, or the relay is stopping. A write may or may not have been stored."
      headers:
        Retry-After: {schema: {type: integer, minimum: 1}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
  schemas:
    Refusal:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            message: {type: string}
            code:
              type: string
              enum: [malformed, upgrade_required, invalid_entry, bad_token, bad_challenge, login_refused, wrong_url, invite_required,
                from_web_page, not_found, wrong_method, account_exists, head_moved, missing_blobs, too_large, quota_full,
                upload_only, read_only, too_slow, rate_limited, unavailable]
