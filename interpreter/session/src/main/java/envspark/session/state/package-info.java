/**
 * What a notebook asks for, and how the engine is brought in line with it.
 *
 * <p>There are three ways to ask for a change: {@link envspark.session.state.EnvironmentChanges},
 * {@link envspark.session.state.Installs} and {@link envspark.session.state.SettingChanges}. Each
 * takes the same steps, with the help of the {@link envspark.session.state.Reconciler}:
 *
 * <ol>
 *   <li>Build the new workspace, if the change needs one. Nothing that runs is touched.
 *   <li>Plan: work out whether the workers and the application can follow the change.
 *   <li>If they cannot, and a restart would lose the user's variables, defer the change until the
 *       user asks for a restart, and fail the cell.
 *   <li>Otherwise carry it out.
 *   <li>Only then record it, in the session and in the lock file.
 * </ol>
 */
package envspark.session.state;
