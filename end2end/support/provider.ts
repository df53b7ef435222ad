import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

export const CLIENT = { id: "pinion", secret: "the client's secret" };

export async function listen(listener?: RequestListener): Promise<[Server, string]> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return [server, `http://127.0.0.1:${(server.address() as AddressInfo).port}`];
}

/** Makes `server` an OpenID provider that insists on PKCE. Its sign-in page takes any name, and asks no password. */
export function provide(server: Server, issuer: string, pinion: string, groups: Record<string, string[]>): void {
  const provider = new Provider(issuer, {
    clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [`${pinion}/sign-in/return`] }],
    pkce: { required: () => true },
    claims: { profile: ["preferred_username", "groups"], email: ["email"] },
    findAccount: (_, name) => ({
      accountId: name,
      claims: () => ({ sub: name, preferred_username: name, email: `${name}@example.test`, groups: groups[name] }),
    }),
    // The library's own pages load a font from elsewhere.
    features: { devInteractions: { enabled: false } },
    renderError: (context, answer) => {
      context.body = answer;
    },
  });
  const others = provider.callback();
  server.on("request", async (request, response) => {
    const url = new URL(request.url ?? "", issuer);
    if (!url.pathname.startsWith("/interaction/")) return others(request, response);
    const accountId = url.searchParams.get("name");
    if (!accountId) {
      response.setHeader("content-type", "text/html");
      return response.end('<form><input name="name" aria-label="Name at the provider"><button>Go on</button></form>');
    }
    const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
    grant.addOIDCScope("openid profile email");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
}
