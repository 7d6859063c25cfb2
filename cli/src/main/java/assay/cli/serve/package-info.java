/**
 * The command serve, which does the work of the Python package for one process.
 *
 * <p>After the line {@code assay serve 1}, client and server take turns on stdin and stdout. A
 * message is a line of sizes, then a JSON object of the first size, and then blobs of the others.
 * In the object, <code>{"blob": 1}</code> stands for the first blob. A request names its {@code
 * op}, and any reply may be an {@code error} with an {@code exit} code.
 *
 * <p>The reply to {@code fuzz} comes last. Until then the server replies with a {@code call} for
 * the client to make. During one, the client may ask for any {@code launch}, has each {@code
 * answer} judged, and then sends {@code end}.
 */
@NullMarked
package assay.cli.serve;

import org.jspecify.annotations.NullMarked;
