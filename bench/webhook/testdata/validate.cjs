// Reads a JSON array of webhook requests from standard input, and prints for each
// whether its provider's SDK accepts the signature.
const { readFileSync } = require("node:fs");
const { hmacValidator } = require("@adyen/api-library");
const { WebhooksHelper } = require("square");

const adyen = new hmacValidator();
const validators = {
  adyen: ({ body, secret }) =>
    JSON.parse(body).notificationItems.every((item) => adyen.validateHMAC(item.NotificationRequestItem, secret)),
  "adyen-header": ({ body, secret, header }) => adyen.validateHMACSignature(secret, header.Hmacsignature[0], body),
  square: ({ body, secret, header, url }) =>
    WebhooksHelper.verifySignature({
      requestBody: body,
      signatureHeader: header["X-Square-Hmacsha256-Signature"][0],
      signatureKey: secret,
      notificationUrl: url,
    }),
};

// An SDK throws for a malformed request, which counts as a rejection.
const validateRequest = (request) => Promise.try(validators[request.provider], request).catch(() => false);

Promise.all(JSON.parse(readFileSync(0, "utf8")).map(validateRequest)).then((results) => console.log(JSON.stringify(results)));
