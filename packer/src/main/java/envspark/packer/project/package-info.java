/** The files that a repository already has, by uv, Poetry, Pipenv, pixi and renv, read as specs. */
package envspark.packer.project;
