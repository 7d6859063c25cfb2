/** The instructions that compute a lane's result from that lane's registers alone. */
@NullMarked
package assay.simulator.internal.alu;

import org.jspecify.annotations.NullMarked;
