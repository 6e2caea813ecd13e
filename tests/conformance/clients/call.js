// Makes one call with Google's Node client over REST, waits for its operation, and prints the result as JSON.
// Usage: call.js PORT VERSION METHOD REQUEST, with the token in HOSTLER_TOKEN.
const library = require('@google-cloud/hypercomputecluster');
const {OAuth2Client} = require('google-gax').googleAuthLibrary;

async function main(port, version, method, request) {
  const authClient = new OAuth2Client();
  authClient.setCredentials({access_token: process.env.HOSTLER_TOKEN});
  const client = new library[version].HypercomputeClusterClient({
    fallback: true,
    protocol: 'http',
    apiEndpoint: '127.0.0.1',
    port: Number(port),
    authClient,
    projectId: 'demo',
  });
  const [reply] = await client[method](JSON.parse(request));
  const [result] = reply.promise ? await reply.promise() : [reply];
  console.log(JSON.stringify(result));
}

main(...process.argv.slice(2)).catch(error => {
  console.log(JSON.stringify({code: error.code, message: error.message}));
  process.exitCode = 1;
});
