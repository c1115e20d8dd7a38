/** Drives micromamba, mamba or conda, and pip, and reads what they leave in a prefix. */
package envspark.packer.conda;
