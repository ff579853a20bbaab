// Answers `POST /{name}` by calling the function of that name with the JSON body.

export async function answerCall(calls, request, ...context) {
  try {
    const name = new URL(request.url).pathname.split("/").pop();
    return Response.json((await calls[name](await request.json(), ...context)) ?? null);
  } catch (error) {
    return new Response(error.stack, { status: 500 });
  }
}
