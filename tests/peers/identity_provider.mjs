// A company's identity provider, with a service account and clients for the device and code flows.
import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const noBrowser = { redirect_uris: [], response_types: [] };
const GROUPS = { admin: ["Agent users"] };
const NAMES = { u1815: "Ada Lovelace" };

new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["a test's cookie key"] },
  clients: [
    { client_id: "batch", client_secret: "secret", grant_types: ["client_credentials"], ...noBrowser },
    {
      client_id: "command-line",
      token_endpoint_auth_method: "none",
      grant_types: ["urn:ietf:params:oauth:grant-type:device_code", "refresh_token"],
      ...noBrowser,
    },
    {
      client_id: "console",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: [process.env.CONSOLE_URL ?? "http://127.0.0.1/console"],
    },
    {
      client_id: "desktop",
      application_type: "native",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: ["http://localhost/callback", "http://127.0.0.1/callback"],
    },
  ],
  // The console does not ask for consent, without which the default is to give no refresh token.
  issueRefreshToken: (_, client, grant) =>
    client.clientId === "console" || grant.scopes.has("offline_access"),
  extraTokenClaims: (_, token) => ({ groups: GROUPS[token.accountId], name: NAMES[token.accountId] }),
  rotateRefreshToken: true,
  features: {
    clientCredentials: { enabled: true },
    deviceFlow: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_, audience) => ({
        audience,
        scope: "tasks:run tasks:read",
        accessTokenFormat: "jwt",
      }),
    },
  },
}).listen(port, "127.0.0.1");
