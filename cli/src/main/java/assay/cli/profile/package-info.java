/** The commands that time kernels: profile and calibrate. */
@NullMarked
package assay.cli.profile;

import org.jspecify.annotations.NullMarked;
